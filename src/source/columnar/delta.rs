//! The rows of a Delta table's latest commit, as Arrow's batches.

use std::path::Path;

use arrow::array::RecordBatch;

use super::decode::Decoded;

#[cfg(feature = "delta")]
pub(super) fn read(folder: &Path) -> Decoded<Vec<RecordBatch>> {
    use std::sync::Arc;

    use delta_kernel::Snapshot;
    use delta_kernel::engine::arrow_conversion::TryIntoArrow;
    use delta_kernel::engine::arrow_data::EngineDataArrowExt;
    use delta_kernel::object_store::local::LocalFileSystem;
    use delta_kernel_default_engine::DefaultEngine;

    // With only this store, a log that names files elsewhere cannot make lalian fetch them.
    let engine = Arc::new(DefaultEngine::builder(Arc::new(LocalFileSystem::new())).build());
    let address =
        url::Url::from_directory_path(folder.canonicalize()?).map_err(|()| "no folder")?;
    let unread = crate::words::source::unread_delta;
    let snapshot = Snapshot::builder_for(address).build(engine.as_ref()).map_err(unread)?;
    // This batch names the columns of a table that has no rows.
    let mut batches =
        vec![RecordBatch::new_empty(Arc::new(snapshot.schema().as_ref().try_into_arrow()?))];
    for data in snapshot.scan_builder().build().map_err(unread)?.execute(engine).map_err(unread)? {
        batches.push(data.try_into_record_batch().map_err(unread)?);
    }
    Ok(batches)
}

#[cfg(not(feature = "delta"))]
pub(super) fn read(_: &Path) -> Decoded<Vec<RecordBatch>> {
    Err(crate::words::source::built_without_delta().into())
}
