"""Reading users' tables of labels and motifs."""
