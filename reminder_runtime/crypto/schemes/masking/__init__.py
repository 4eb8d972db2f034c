"""`encryption: masking`: each update is split in two shares, one for each server. See docs/masking.md.

The aggregator's share is the update plus a mask, in 32 bits. The keyholder's is the mask's seed, and the
few places where that sum carried. The shares differ by the update as whole numbers, under no modulus.
"""
