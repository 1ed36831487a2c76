"""What the cache keeps of wheels: copies, unpacked files and bytecode."""
