"""The comparison with other libraries: `ecgen compare`."""
