"""What every operation stands on: its declaration, its caller, its transaction and its form on the wire."""
