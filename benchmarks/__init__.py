"""Speed against peers, and accuracy against known answers. See docs/speed.md."""
