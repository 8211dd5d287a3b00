"""What makes a BIP instance hard or easy: the reductions from Clique, and its parameters."""
