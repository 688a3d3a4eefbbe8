"""Display names of calibrators, groups, data sets and models, and the caution on brightness."""

from evenface.calibrators.catalogue import entry_of
from evenface.util.groups import ALL, MIXED, UNKNOWN
from evenface.util.names import DIFFERENCE, MEAN, RAW

PAPERS = {
    "rfw": "RFW",
    "demogpairs": "DemogPairs",
    "lfw": "LFW",
    "calfw": "CALFW",
    "cplfw": "CPLFW",
    "agedb_30": "AgeDB-30",
    "bfw": "BFW",
    "cfp": "CFP",
    "bupt": "BUPT-Balancedface",
    "ba_test": "BA-test",
    "dlib_resnet": "dlib ResNet",
    "ghostfacenet": "GhostFaceNet",
    "ghostfacenet_deepface": "GhostFaceNet (deepface)",
    "arcface_deepface": "ArcFace (deepface)",
    "facenet128_deepface": "FaceNet-128 (deepface)",
    "facenet512_deepface": "FaceNet-512 (deepface)",
    "vgg_face_deepface": "VGG-Face (deepface)",
    "openface_deepface": "OpenFace (deepface)",
    "fb_deepface": "DeepFace (deepface)",
    "deepid_deepface": "DeepID (deepface)",
    "sface": "SFace",
    "facenet_vggface2": "FaceNet (VGGFace2)",
    "facenet_casia": "FaceNet (CASIA-WebFace)",
    "arcface_mbf": "ArcFace MobileFaceNet (WebFace600K)",
    "arcface_r50": "ArcFace R50 (WebFace600K)",
    "arcface_r100": "ArcFace R100 (Glint360K)",
    "adaface": "AdaFace",
    "magface": "MagFace",
    "bce": "BCE",
    "bce_moon": "BCE-MOON",
    "focal": "Focal",
    "lcp": "BCE + LCP",
    "lcp_lc": "BCE + LCP + LC",
    "lcp_soft": "BCE + soft LCP",
    "bce_scratch": "BCE, from scratch",
    "lcp_scratch": "BCE + LCP, from scratch",
    "lcp_lc_scratch": "BCE + LCP + LC, from scratch",
}
"""The config's `report.names` adds to these, and overrides them."""


BY_SKIN_TONE = (
    "Brightness partly measures skin tone, so a gap by brightness may be one by skin tone."
)


def calibrator_label(name: str) -> str:
    """Return a calibrator's name as its paper writes it."""
    return "Raw score" if name == RAW else entry_of(name).label


def group_label(name: str, attribute: str = "group") -> str:
    """Return a group's name as the user gave it, or what one of evenface's own stands for."""
    if name == MIXED and attribute != "group":
        return f"Mixed ({attribute.replace(', ', ' or ')} differs)"
    return {ALL: "Everyone", MIXED: "Mixed (two groups)", UNKNOWN: "Not labelled"}.get(name, name)


def attribute_label(attribute: str, sides: str) -> str:
    """Return the name of a `report_by` entry, given its columns' `sides` as the tables join them.

    Fifteen years between two photos are no age of 15, so a value of the pair says that it is one.
    """
    side_of = dict(zip(names := attribute.split(", "), sides.split(", "), strict=False))
    forms = {DIFFERENCE: "{} difference", MEAN: "mean {}"}
    return ", ".join(forms.get(side_of.get(name, ""), "{}").format(name) for name in names)


def value_label(attribute: str, value: str, sides: str) -> str:
    """Return the name of a value of a `report_by` entry, for a list that has groups too."""
    label = group_label(value, attribute)
    return label if value == MIXED else f"{attribute_label(attribute, sides)}: {label}"


def is_by_brightness(attribute: str) -> bool:
    """Tell whether an entry of `report_by` has brightness among its columns."""
    return "brightness" in attribute.split(", ")
