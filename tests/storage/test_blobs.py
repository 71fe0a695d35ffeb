"""One suite for both blob stores."""

import os

import pytest

from cairn_shared.storage.blobs import BlobStoreFailed
from cairn_shared.storage.folder_blobs import FolderBlobs
from cairn_shared.storage.s3_blobs import S3Blobs


@pytest.fixture(params=["folder", "s3"])
def store(request, tmp_path):
    if request.param == "folder":
        return FolderBlobs(tmp_path / "blobs")
    settings = request.getfixturevalue("s3_bucket").env
    return S3Blobs(settings["CAIRN_S3_BUCKET"], settings["CAIRN_S3_ENDPOINT_URL"])


def test_bytes_come_back_whole_and_by_range(store):
    data = bytes(range(256))
    for _ in range(2):
        store.put({"blobs/a": data})
    assert [store.get("blobs/a"), store.get("blobs/a", 250), store.get("blobs/a", 0, 3)] == [data, data[250:], data[:3]]


def test_an_empty_part_is_kept(store):
    store.put({"uploads/empty": b""})
    assert store.get("uploads/empty") == b""


def test_deleting_twice_is_fine_and_reading_what_is_gone_is_an_outage(store):
    store.put({"blobs/a": b"x"})
    for _ in range(2):
        store.delete("blobs/a")
    with pytest.raises(BlobStoreFailed):
        store.get("blobs/a")


def test_a_folder_deletes_the_draft_that_a_crash_left(tmp_path):
    (draft := tmp_path / "abc.0123.draft").write_bytes(b"half")
    FolderBlobs(tmp_path).delete("blobs/abc")
    assert not draft.exists()


def test_a_batch_may_mix_new_blobs_with_stored_ones(store):
    store.put({"blobs/a": b"a"})
    batch = {"blobs/a": b"a", "blobs/b": b"b" * 100_000, "uploads/c": b"c"}
    store.put(batch)
    assert {key: store.get(key) for key in batch} == batch


def test_a_batch_that_fails_leaves_no_draft_in_the_folder(tmp_path):
    store = FolderBlobs(tmp_path)
    (tmp_path / "uploads").rmdir()
    with pytest.raises(BlobStoreFailed):
        store.put({"uploads/a": b"a", "blobs/b": b"b"})
    assert [path.name for path in tmp_path.rglob("*")] == ["blobs"]


def test_a_folder_stores_all_of_a_blob_that_the_disk_takes_in_pieces(tmp_path, monkeypatch):
    store, write = FolderBlobs(tmp_path), os.write
    with monkeypatch.context() as patch:
        patch.setattr(os, "write", lambda descriptor, data: write(descriptor, data[:3]))
        store.put({"blobs/abc": b"0123456789"})
    assert store.get("blobs/abc") == b"0123456789"
