"""The end-to-end harness: runs Sonde as a user would, on programs and targets of its own."""
