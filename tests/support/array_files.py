"""Writers of array files. In their contents, a list is a MATLAB cell and a dict is a struct or folder."""

import h5py
import numpy as np
from scipy import io, sparse


def write_v5(folder, contents):
    def convert(value):
        if isinstance(value, dict):
            return {name: convert(item) for name, item in value.items()}
        if not isinstance(value, list):
            return value
        cell = np.empty(len(value), dtype=object)
        for index, item in enumerate(value):
            cell[index] = convert(item)
        return cell

    io.savemat(folder / "data.mat", convert(contents), do_compression=True)
    return folder / "data.mat"


def write_v73(folder, contents):
    def write(parent, name, value):
        if isinstance(value, dict):
            node = parent.create_group(name)
            for field, item in value.items():
                write(node, field, item)
        elif isinstance(value, list):
            store = parent.file.require_group("#refs#")
            references = [[write(store, str(len(store)), item).ref] for item in value]
            node = parent.create_dataset(name, data=references, dtype=h5py.ref_dtype)
        elif sparse.issparse(value):
            node, columns = parent.create_group(name), value.tocsc()
            node.attrs["MATLAB_sparse"] = np.uint64(value.shape[0])
            node.update(data=columns.data, ir=np.uint64(columns.indices), jc=np.uint64(columns.indptr))
        elif (array := np.asarray(value)).dtype.kind == "U":
            letters = array.reshape(-1, 1).view(np.uint32)
            node = parent.create_dataset(name, data=np.where(letters, letters, ord(" ")).T, dtype=np.uint16)
            node.attrs["MATLAB_class"] = np.bytes_("char")
        else:
            node = parent.create_dataset(name, data=np.atleast_2d(array).T, compression="gzip")
        return node

    with h5py.File(folder / "data.mat", "w", userblock_size=512) as file:
        for name, value in contents.items():
            write(file, name, value)
    return folder / "data.mat"


def write_npz(folder, contents):
    np.savez_compressed(folder / "data.npz", **contents)
    return folder / "data.npz"


def write_npy(folder, contents):
    for name, value in contents.items():
        if isinstance(value, dict):
            (folder / name).mkdir()
            write_npy(folder / name, value)
        else:
            np.save(folder / name, value)
    return folder
