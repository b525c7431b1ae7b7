"""Names in the products that the plugin must know too."""

EDGE_FILE, BAND_FILE = "edge.gpkg", "band.gpkg"
DRAFT_FILE, EDGE_FOLDER, SCENE_FOLDER = "draft.gpkg", "edge", "scene"  # in what `map` writes

# The verdicts of a chart review.
UNLIKELY = "unlikely under the model"
AGENCIES_DIFFER = "agencies usually differ here"
MEMBERS_DISAGREE = "the members disagree"
FITS = "fits"
