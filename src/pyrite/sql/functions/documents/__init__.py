"""Functions on JSON, VARIANT and XML. The code that reads and writes them is imported when one is called."""

from pyrite.sql.functions.documents.json_text import *
from pyrite.sql.functions.documents.variant_edits import *
from pyrite.sql.functions.documents.variants import *
from pyrite.sql.functions.documents.xml_text import *
