#!/usr/bin/env bats
# bats file_tags=compatibility

load common

# The previous release writes all the files at once, since its import takes seconds.
setup_file() {
  export OLD=$BATS_FILE_TMPDIR
  if [ -n "${TFTOOL_PREVIOUS_VERSION-}" ]; then
    py --previous "$BATS_TEST_DIRNAME/_helpers/stored_models.py" "$OLD" >"$OLD/log" 2>&1 || true
  fi
}

# needs_old KIND
needs_old() {
  [ -n "${TFTOOL_PREVIOUS_VERSION-}" ] || skip "it needs the previous release: use gate --previous"
  [ -e "$OLD/$1.npy" ] || skip "$TFTOOL_PREVIOUS_VERSION did not write one: $(tail -n 1 "$OLD/log")"
}

@test "A SavedModel of the previous release gives the same numbers" {
  needs_old saved_model
  py <<'PY'
import os
import numpy as np
import tensorflow as tf
from expect import close
from stored_models import INPUT

old = os.environ["OLD"]
close(tf.saved_model.load(f"{old}/saved_model")(INPUT), np.load(f"{old}/saved_model.npy"))
PY
}

@test "A checkpoint of the previous release gives the same numbers" {
  needs_old checkpoint
  py <<'PY'
import os
import numpy as np
import tensorflow as tf
from expect import close
from stored_models import INPUT, Layer

old, layer = os.environ["OLD"], Layer(seed=2)
tf.train.Checkpoint(layer=layer).read(f"{old}/checkpoint").assert_consumed()
close(layer(INPUT), np.load(f"{old}/checkpoint.npy"))
PY
}

@test "A .keras file of the previous release gives the same numbers" {
  needs_old keras
  py <<'PY'
import os
import numpy as np
import tensorflow as tf
from expect import close
from stored_models import INPUT

old = os.environ["OLD"]
close(tf.keras.models.load_model(f"{old}/model.keras")(INPUT), np.load(f"{old}/keras.npy"))
PY
}
