"""The parts of the force-field head."""
