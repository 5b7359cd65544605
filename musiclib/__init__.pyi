from .datasets.named import load_dataset as load_dataset
from .encoding.duplicates import duplicate_groups as duplicate_groups
from .io.reading import read as read
from .io.store.corpus_file import load_corpus as load_corpus
from .io.store.corpus_file import save_corpus as save_corpus
from .io.store.model_file import load as load
from .io.store.model_file import save as save
from .io.tables.motif_table import read_motifs as read_motifs
from .io.writers.table import write_motifs as write_motifs
from .io.writers.table import write_table as write_table
from .models.discovery.distinctive import distinctive_patterns as distinctive_patterns
from .models.discovery.methods import discover as discover
from .models.discovery.symchm import SymCHM as SymCHM
from .models.motifs.finder import MotifFinder as MotifFinder
from .models.motifs.note_tagger import NoteTagger as NoteTagger
from .models.motifs.slot_tagger import SlotTagger as SlotTagger
from .models.relatives.tune_index import TuneIndex as TuneIndex
from .models.style.classifier import ComposerClassifier as ComposerClassifier
from .models.style.lstm_composer import LSTMComposer as LSTMComposer
from .models.style.mixed_composer import MixedComposer as MixedComposer
from .models.style.note_composer import NoteComposer as NoteComposer
from .models.style.viewpoint_composer import ViewpointComposer as ViewpointComposer
from .music.corpus import Corpus as Corpus
from .music.errors import InputError as InputError
from .music.pattern import Pattern as Pattern
from .music.piece import Piece as Piece

__version__: str
