"""The user's own documents: adding them, following their files, and removing them."""
