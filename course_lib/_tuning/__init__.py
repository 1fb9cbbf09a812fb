"""Everything that is there for speed alone, so that the other modules can look like formulas."""

from course_lib._tuning.convolutions import conv_backward, conv_transpose
from course_lib._tuning.layers import (
    for_attack,
    for_training,
    has_hooks,
    layers_of,
    training_layout,
)
from course_lib._tuning.precision import (
    adam_options,
    autocast,
    full_precision,
    mixed_precision_pays,
    rounding,
)
from course_lib._tuning.products import (
    columns_covering,
    row_lengths_at_most,
    screening_pays,
    sparse_product,
)
from course_lib._tuning.sizes import (
    Model,
    blocks,
    copy_rows,
    equal_rows,
    forward,
    handfuls,
    passes,
    pieces,
    time_to_look,
    worth_dropping,
)
from course_lib._tuning.tables import at_most, complement_at_most, descending, empty

__all__ = [
    "at_most",
    "complement_at_most",
    "descending",
    "empty",
    "Model",
    "adam_options",
    "autocast",
    "blocks",
    "columns_covering",
    "conv_backward",
    "conv_transpose",
    "copy_rows",
    "equal_rows",
    "for_attack",
    "for_training",
    "forward",
    "full_precision",
    "handfuls",
    "has_hooks",
    "layers_of",
    "mixed_precision_pays",
    "passes",
    "pieces",
    "rounding",
    "row_lengths_at_most",
    "screening_pays",
    "sparse_product",
    "time_to_look",
    "training_layout",
    "worth_dropping",
]
