"""What every service works with."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property

from cairn_shared import cores, deadline
from cairn_shared.domain.errors import Unavailable
from cairn_shared.domain.masking import Masker
from cairn_shared.settings import Settings, SettingsError
from cairn_shared.storage import deployment
from cairn_shared.storage.blobs import BlobStore
from cairn_shared.storage.database import Database


class Backend:
    """Each part is made on first use, so that a function loads only what it needs."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.db = Database(settings)

    @cached_property
    def origin(self) -> str:
        """The origin of every link. It never comes from a request."""
        if self.settings.public_url:
            return self.settings.public_url
        with self.db.connection() as db:
            if stored := deployment.get(db, "public_url"):
                return stored
        raise Unavailable("This deployment does not know its public URL yet.", "no_public_url")

    @cached_property
    def masker(self) -> Masker:
        helper = ThreadPoolExecutor(1, "masking", cores.use_any)
        return Masker(self.origin, check_time=deadline.check, helper=helper)

    @cached_property
    def blobs(self) -> BlobStore:
        if self.settings.s3_bucket:
            from cairn_shared.storage.s3_blobs import S3Blobs

            return S3Blobs(self.settings.s3_bucket, self.settings.s3_endpoint_url)
        if self.settings.blob_dir:
            from cairn_shared.storage.folder_blobs import FolderBlobs

            return FolderBlobs(self.settings.blob_dir)
        raise SettingsError("Set CAIRN_S3_BUCKET or CAIRN_BLOB_DIR.")


@cache
def current_backend() -> Backend:
    return Backend(Settings.from_env())
