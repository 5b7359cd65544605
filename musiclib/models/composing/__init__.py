"""What does a style sound like? Writing new tunes."""
