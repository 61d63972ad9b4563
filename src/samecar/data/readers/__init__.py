"""One reader for each way that crops are laid out. `data.read` picks among them."""
