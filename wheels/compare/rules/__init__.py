"""The comparison's rules. A function under `@rule`, in any module here, is all that one takes."""
