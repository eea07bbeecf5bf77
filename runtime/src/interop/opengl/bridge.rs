//! A twin whose memory OpenGL has too, so that an object's contents reach it without visiting the host.

use std::sync::Arc;

use clvk_compiler_bridge::ImageShape;

use super::Outside;
use super::connection::Connection;
use super::import::Import;
use crate::interop::MemoryObject;
use crate::vulkan::{Block, Exported, Format, Texture};
use crate::{
    Buffer, Command, Context, DeviceKind, ErrorKind, HandleKind, Image, ImageDescription, MapAccess, Queue, Result,
    Semaphore, Submission,
};

/// OpenGL cannot be asked how much memory a buffer needs, and llvmpipe wants a little more than its size.
const SPARE_BYTES: u64 = 256;
/// How many kinds of texture a connection remembers that it has checked.
const MOST_CHECKED: usize = 64;

pub struct Bridge {
    pub twin: MemoryObject,
    pub import: Import,
    /// The same two as the import's.
    semaphores: Option<[Arc<Semaphore>; 2]>,
    connection: Arc<Connection>,
}

fn refuse<T>(why: &str) -> Result<T> {
    Err(ErrorKind::InvalidOperation.because(why))
}

fn export_buffer(context: &Context, size: usize) -> Result<(MemoryObject, Exported)> {
    let (block, exported) = Block::export(context.pool.gpu()?, size as u64 + SPARE_BYTES)?;
    Ok((MemoryObject::Buffer(Buffer::imported(context, size, |_| Ok(block))?), exported))
}

fn export_image(context: &Context, image: ImageDescription) -> Result<(MemoryObject, Exported)> {
    if matches!(image.shape, ImageShape::D1 | ImageShape::D1Array) {
        return refuse("drivers differ on the axes of a 1D texture");
    }
    let format = Format::find(&context.device().adapter, image.format, image.shape, image.is_writable);
    let is_natural =
        |it: &Format| it.kind == image.format.kind() && Some(it.stored_bytes) == image.format.texel_bytes();
    let Some(format) = format.filter(is_natural) else { return refuse("Vulkan lacks the format") };
    let (texture, block, exported) = Texture::export(context.pool.gpu()?, image.shape, format, image.extent)?;
    let image = Image::imported(context, image, format, texture, block);
    context.stream.lock().initialise(&image)?;
    Ok((MemoryObject::Image(image), exported))
}

impl Bridge {
    /// The twin is a buffer if there is no `image`. Fails unless OpenGL and Vulkan are one driver on one device.
    pub fn new(context: &Arc<Context>, outside: &Outside, image: Option<ImageDescription>) -> Result<Self> {
        let (capabilities, connection) = (context.pool.capabilities(), outside.connection.clone());
        let uuids = [capabilities.identity.device_uuid, capabilities.identity.driver_uuid];
        let imports_semaphores = connection.run(move |gl| gl.check_imports(uuids))?;
        let kind = HandleKind::OpaqueFd;
        let (semaphores, signals) = if imports_semaphores && capabilities.semaphore_exports.contains(&kind) {
            let pair = [Semaphore::new(context, Some(kind))?, Semaphore::new(context, Some(kind))?];
            let signals = pair[0].export(kind)?.zip(pair[1].export(kind)?).map(<[_; 2]>::from);
            (Some(pair), signals)
        } else if capabilities.identity.kind == DeviceKind::Cpu {
            // It has no caches to write back and no layouts to change, so the host's order is enough.
            (None, None)
        } else {
            return refuse("OpenGL and Vulkan share no semaphores");
        };
        let (store, has_own_bits) = (outside.store, !outside.is_egl_image());
        let (twin, exported) =
            image.map_or_else(|| export_buffer(context, store.bytes()), |it| export_image(context, it))?;
        let import = connection.run(move |gl| gl.import(store, has_own_bits, exported, signals))?;
        let bridge = Self { twin, import, semaphores, connection };
        bridge.prepare(context, image).map(|()| bridge)
    }

    /// Leaves the twin with OpenGL. Nothing tells OpenGL how Vulkan laid out a texture, so the first of each kind and size
    /// must also carry a pattern across.
    fn prepare(&self, context: &Arc<Context>, image: Option<ImageDescription>) -> Result<()> {
        let queue = Queue::new(context, Default::default(), Default::default());
        let run = |commands: Vec<Command>| {
            commands.into_iter().try_for_each(|command| queue.enqueue(command, Submission::default()).map(drop))?;
            queue.finish()
        };
        run(self.give(false))?;
        let Some(image) = image.filter(|it| !self.connection.checked.lock().contains(it)) else { return Ok(()) };
        // Small bytes make neither a NaN nor a denormal of any width.
        let pattern = || (0_u32..).map(|index| 8 + (index.wrapping_mul(0x9e37_79b9) >> 27) as u8);
        let (import, bytes) = (self.import, self.import.store.bytes());
        self.connection.run(move |gl| {
            let given: Vec<u8> = pattern().take(bytes).collect();
            // SAFETY: the bytes are as many as the store's.
            unsafe { gl.transfer(import.store, given.as_ptr().expose_provenance(), false) }?;
            gl.hand_over(import, true);
            Ok(())
        })?;
        let mapping = self.twin.map(MapAccess::Read)?;
        run([self.take(), vec![Command::Map(mapping.clone())], self.give(false)].concat())?;
        // SAFETY: the mapping is of the whole twin, with packed rows, and its command has finished.
        let found = unsafe { std::slice::from_raw_parts(mapping.pointer(), bytes) };
        if !found.iter().zip(pattern()).all(|(&found, given)| found == given) {
            return refuse("OpenGL and Vulkan lay the texture out differently");
        }
        let mut checked = self.connection.checked.lock();
        checked.truncate(MOST_CHECKED - 1);
        checked.insert(0, image);
        Ok(())
    }

    /// What takes the twin once OpenGL has filled it.
    pub fn take(&self) -> Vec<Command> {
        let wait = self.semaphores.as_ref().map(|[filled, _]| Command::WaitSemaphores(vec![filled.clone()]));
        wait.into_iter().chain([Command::Acquire(vec![self.twin.clone()])]).collect()
    }

    /// What hands the twin back. OpenGL must read it next if it `is_written`, and not otherwise.
    pub fn give(&self, is_written: bool) -> Vec<Command> {
        let signal = self.semaphores.as_ref().map(|[_, written]| Command::SignalSemaphores(vec![written.clone()]));
        [Command::Release(vec![self.twin.clone()])].into_iter().chain(signal.filter(|_| is_written)).collect()
    }
}

impl Drop for Bridge {
    fn drop(&mut self) {
        let import = self.import;
        self.connection.tidy(Box::new(move |gl| gl.delete_import(import)));
    }
}
