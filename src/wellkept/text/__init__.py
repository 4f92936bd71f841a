"""Reading plain text: its terms, sentences, passages and dates."""
