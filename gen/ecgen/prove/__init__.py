"""The prover. It reads assembly text and shares no code with what wrote it."""
