"""What every package needs: errors, names, numbers, wording and how long work runs."""
