"""Applications that other people wrote, each with its installation and its visitors."""
