"""From folders of downloads to a catalogue of scenes."""
