"""Where does a marked motif occur? The finder and the taggers."""
