"""The commands and the report formats. Nothing else prints or exits."""
