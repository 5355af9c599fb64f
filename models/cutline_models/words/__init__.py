"""Reading a post's words: cleaning, language, passages, places and dates."""
