"""Getting a post's photos: downloads, the address guard and the photo store."""
