//! Reads a checkpoint's tensors from safetensors files, as floats.

use std::collections::HashMap;
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use cartouche_kernels::Activation;
use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};
use memmap2::Mmap;
use safetensors::tensor::TensorInfo;
use safetensors::{Dtype, SafeTensors};
use serde::de::DeserializeOwned;

use super::{Dense, Norm};
use crate::error::{Context, Error, Result};

pub struct Tensors {
    files: Vec<File>,
    /// Each tensor's file, and its place counted from the start of that file.
    tensors: HashMap<String, (usize, TensorInfo)>,
}

impl Tensors {
    pub fn open(weights: &[PathBuf]) -> Result<Self> {
        let (mut files, mut tensors) = (Vec::new(), HashMap::new());
        for path in weights {
            let file = File::open(path)?;
            // SAFETY: the mapping lasts only while the header is parsed, and nothing of ours writes the file.
            let header = SafeTensors::read_metadata(&unsafe { Mmap::map(&file)? });
            let (header_len, metadata) = header.map_err(Error::invalid).context("the weights")?;
            for (name, info) in metadata.tensors() {
                let [start, end] =
                    <[usize; 2]>::from(info.data_offsets).map(|offset| size_of::<u64>() + header_len + offset);
                let name = name.strip_prefix("model.").unwrap_or(&name);
                tensors.insert(name.into(), (files.len(), TensorInfo { data_offsets: (start, end), ..info.clone() }));
            }
            files.push(file);
        }
        Ok(Self { files, tensors })
    }

    /// The named linear layers as one, with their outputs side by side, after the named layer normalisation.
    pub fn dense(&self, names: &[impl AsRef<str>], norm: Option<&str>) -> Result<Dense> {
        let (mut weights, mut bias) = (Vec::new(), Vec::new());
        for name in names.iter().map(AsRef::as_ref) {
            let own = self.tensor(&format!("{name}.weight"))?;
            // The first matrix is moved, not copied: the largest layers stand alone.
            weights = if weights.is_empty() { own } else { [weights, own].concat() };
            bias.extend(self.bias(name)?);
        }
        let norm = norm.map(|name| self.norm(name)).transpose()?;
        Ok(Dense { weights, bias, groups: 1, norm, activation: Activation::Identity })
    }

    /// A layer's bias, or zeros if it has none.
    pub fn bias(&self, layer: &str) -> Result<Vec<f32>> {
        match self.tensors.get(&format!("{layer}.weight")).and_then(|(_, info)| info.shape.first()) {
            Some(&outputs) if !self.has(&format!("{layer}.bias")) => Ok(vec![0.0; outputs]),
            _ => self.tensor(&format!("{layer}.bias")),
        }
    }

    pub fn norm(&self, name: &str) -> Result<Norm> {
        Ok(Norm { scale: self.tensor(&format!("{name}.weight"))?, shift: self.tensor(&format!("{name}.bias"))? })
    }

    pub fn has(&self, name: &str) -> bool {
        self.tensors.contains_key(name)
    }

    /// Read rather than mapped, so that conversion holds one tensor in memory at a time.
    pub fn tensor(&self, name: &str) -> Result<Vec<f32>> {
        let (file, info) =
            self.tensors.get(name).ok_or_else(|| Error::invalid(format_args!("the weights lack {name}")))?;
        let read = |bytes: &mut [u8]| self.files[*file].read_exact_at(bytes, info.data_offsets.0 as u64);
        let mut values = vec![0.0; info.shape.iter().product()];
        match info.dtype {
            Dtype::F32 => read(bytemuck::cast_slice_mut(&mut values))?,
            Dtype::F16 | Dtype::BF16 => {
                let mut halves = vec![0u16; values.len()];
                read(bytemuck::cast_slice_mut(&mut halves))?;
                match info.dtype {
                    Dtype::F16 => bytemuck::cast_slice::<_, f16>(&halves).convert_to_f32_slice(&mut values),
                    _ => bytemuck::cast_slice::<_, bf16>(&halves).convert_to_f32_slice(&mut values),
                }
            }
            other => return Err(Error::unsupported(format_args!("{name} is stored as {other:?}, not as floats"))),
        }
        Ok(values)
    }
}

pub fn read_json<T: DeserializeOwned>(folder: &Path, name: &str) -> Result<T> {
    serde_json::from_slice(&fs::read(folder.join(name)).context(name)?).map_err(Error::invalid).context(name)
}
