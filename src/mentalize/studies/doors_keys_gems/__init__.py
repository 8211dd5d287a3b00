"""The doors-keys-gems experiment of Alanqary et al. (2021)."""
