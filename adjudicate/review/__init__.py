"""What a reviewer does: sample, label, merge, undo, and exchange with other copies."""
