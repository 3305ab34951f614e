"""ecgen generates proved, constant-time code for finite fields and elliptic curves."""
