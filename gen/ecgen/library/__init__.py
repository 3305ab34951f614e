"""What a generated library holds: its public functions, in groups called sections, and the code that they need."""
