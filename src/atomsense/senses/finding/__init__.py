"""Find in a text whatever may be a mention, and choose among those that overlap."""
