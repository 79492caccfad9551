/* The names under which a checkpoint's tensors are shown. */
#pragma once

#include "load/formats/tf/bundle.h"

/* Names each tensor of the index, apart from slices and TensorFlow's own records. */
void tensor_names_assign(struct checkpoint *checkpoint);
