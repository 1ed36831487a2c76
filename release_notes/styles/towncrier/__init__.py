"""Write a release exactly as towncrier would."""
