"""A piece as it stands on the page: what the ABC and MusicXML writers share."""
