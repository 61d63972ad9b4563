"""What the processes of `support.in_process` start from: slow imports done, and tiny batches."""

import samecar.gallery.indexing  # noqa: F401
from samecar.association import link_tracks
from samecar.data.tracks import Tracks
from samecar.gallery import adding
from tests.gallery.support import random_vectors, use_lancedb

adding.BATCH = 4
use_lancedb()
link_tracks(Tracks.create(random_vectors(4)))
