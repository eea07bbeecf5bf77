//! OpenGL's objects and EGL's images. OpenGL cannot export them, so each has a twin in OpenCL. An acquire copies the
//! object to its twin, and a release copies it back if a command wrote it. The copy stays on the device if the two
//! drivers can share a buffer.

mod bridge;
mod connection;
mod describe;
mod egl;
mod fetch;
mod format;
mod functions;
mod glx;
mod store;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bridge::Bridge;
use clvk_compiler_bridge::ImageAccess;
pub use connection::Connection;
use describe::Described;
pub use egl::wait_for_fence;
pub use functions::WindowSystem;
use store::{Packed, Store, Surface};

use super::{MemoryObject, Step, Watch, Watched, copy};
use crate::boxes::packed_pitches;
use crate::{Buffer, Command, Contents, Context, ErrorKind, Image, ImageDescription, MapAccess, Place, Result};

/// An object, as the application names it.
#[derive(Clone, Copy, Debug)]
pub enum Source {
    Buffer(u32),
    Texture { target: u32, level: i32, name: u32 },
    Renderbuffer(u32),
    EglImage(usize),
}

/// An object as our own context reaches it.
struct Outside {
    connection: Arc<Connection>,
    store: Store,
    source: Source,
}

impl Drop for Outside {
    fn drop(&mut self) {
        let Store::Pixels { surface: Surface::Texture { name, .. }, fetcher, .. } = self.store else { return };
        let texture = matches!(self.source, Source::EglImage(_)).then_some(name);
        // SAFETY: the job's context is current. The program is ours, and so is a texture that was made of an image.
        self.connection.tidy(Box::new(move |gl| unsafe {
            texture.inspect(|name| gl.glDeleteTextures(1, name));
            fetcher.inspect(|&program| gl.glDeleteProgram(program));
        }));
    }
}

/// An object and its twin.
pub struct Shared {
    outside: Outside,
    /// Has the bytes that are copied. For a buffer texture, that is the buffer under the image.
    twin: MemoryObject,
    bridge: Option<Bridge>,
    is_written: AtomicBool,
}

impl Shared {
    /// Makes the twin, and gives it as the application will see it.
    ///
    /// # Safety
    /// An EGL image is what the application passed as one. The object keeps its size and format from now on.
    pub unsafe fn new(
        context: &Arc<Context>,
        watched: &Watched,
        connection: &Arc<Connection>,
        source: Source,
        access: ImageAccess,
    ) -> Result<(Arc<Self>, MemoryObject)> {
        // Another context sees only what this one has finished making.
        connection.finish_current_context()?;
        // SAFETY: the caller's promise.
        let Described { store, image } = connection.run(move |gl| unsafe { gl.describe(source) })?;
        let (outside, size) = (Outside { connection: connection.clone(), store, source }, store.bytes());
        if size as u64 > context.pool.capabilities().max_allocation_bytes {
            return Err(
                ErrorKind::OutOfResources.because(format!("{size} bytes is more than a memory object may take"))
            );
        }
        let bridge = Bridge::new(context, connection, size)
            .inspect(|_| log::info!("{source:?} is copied on the device"))
            .inspect_err(|why| log::info!("{source:?} is copied through the host: {why}"))
            .ok();
        let buffer = match (store, &bridge) {
            (Store::Buffer { .. }, Some(bridge)) => Some(bridge.buffer.clone()),
            (Store::Buffer { .. }, None) => Some(Buffer::new(context, size, Contents::Undefined)?),
            (Store::Pixels { .. }, _) => None,
        };
        let image = image.map(|(shape, format, extent @ [width, height, depth])| {
            let pitches = packed_pitches([width * format.opencl.texel_bytes().unwrap_or(0), height, depth]);
            let is_writable = access != ImageAccess::ReadOnly;
            new_image(
                context,
                ImageDescription { shape, format: format.opencl, extent, pitches, is_writable },
                buffer.as_ref(),
            )
        });
        let (image, buffer) = (image.transpose()?.map(MemoryObject::Image), buffer.map(MemoryObject::Buffer));
        let (seen, twin) = image.clone().or(buffer.clone()).zip(buffer.or(image)).expect("it is a buffer or an image");
        Ok((watched.add(Self { outside, twin, bridge, is_written: false.into() }), seen))
    }

    pub fn source(&self) -> Source {
        self.outside.source
    }

    /// The steps that bring the object's contents to its twin.
    pub fn acquire(self: &Arc<Self>) -> Result<Vec<Step>> {
        let Some(bridge) = &self.bridge else { return self.through_host(MapAccess::Overwrite) };
        let commands = bridge.take().chain(self.copy_image(bridge, true)).map(Step::Command);
        Ok([self.cross(bridge, true)].into_iter().chain(commands).collect())
    }

    /// The steps that take the twin's contents back, if any command since the last release may have changed them.
    pub fn release(self: &Arc<Self>) -> Result<Vec<Step>> {
        let is_written = self.is_written.load(Relaxed);
        let steps = match &self.bridge {
            None if is_written => self.through_host(MapAccess::Read)?,
            None => Vec::new(),
            Some(bridge) => {
                let copy = self.copy_image(bridge, false).filter(|_| is_written);
                let commands = copy.into_iter().chain(bridge.give(is_written)).map(Step::Command);
                commands.chain(is_written.then(|| self.cross(bridge, false))).collect()
            }
        };
        self.is_written.store(false, Relaxed);
        Ok(steps)
    }

    /// Completes what the calling thread has asked of OpenGL.
    pub fn finish_current_context(&self) -> Result<()> {
        self.outside.connection.finish_current_context()
    }

    /// The copy between the bridge and a twin that is an image. A twin that is a buffer is the bridge itself.
    fn copy_image(&self, bridge: &Bridge, is_inward: bool) -> Option<Command> {
        let (own, extent) = self.twin.whole();
        matches!(self.twin, MemoryObject::Image(_))
            .then(|| copy(Place::linear(&bridge.buffer, 0, extent), own, extent, is_inward))
    }

    fn cross(self: &Arc<Self>, bridge: &Bridge, is_read: bool) -> Step {
        let (this, store, far_end) = (self.clone(), self.outside.store, bridge.far_end);
        Step::Host(Box::new(move || this.outside.connection.run(move |gl| gl.cross(store, far_end, is_read))))
    }

    /// Maps the twin, and has OpenGL fill the mapping or read it.
    fn through_host(self: &Arc<Self>, access: MapAccess) -> Result<Vec<Step>> {
        let (this, mapping) = (self.clone(), self.twin.map(access)?);
        let (map, unmap) = (Command::Map(mapping.clone()), Command::Unmap(mapping.clone()));
        let transfer = move || {
            let (store, packed) = (this.outside.store, Packed::Host(mapping.pointer().expose_provenance()));
            // SAFETY: the promise to `new`. The mapping is of the whole twin, with packed rows, and is ours between the
            // two commands.
            this.outside.connection.run(move |gl| unsafe {
                gl.transfer(store, packed, access != MapAccess::Read).inspect(|()| gl.glFinish())
            })
        };
        Ok(vec![Step::Command(map), Step::Host(Box::new(transfer)), Step::Command(unmap)])
    }
}

fn new_image(context: &Arc<Context>, image: ImageDescription, buffer: Option<&Arc<Buffer>>) -> Result<Arc<Image>> {
    context.pool.capabilities().images.check(image.shape, image.extent)?;
    buffer.map_or_else(
        || Image::new(context, image, Contents::Undefined),
        |buffer| Image::over_buffer(context, buffer, image),
    )
}

impl Watch for Shared {
    fn memory(&self) -> &MemoryObject {
        &self.twin
    }

    fn around_use(&self, writes: bool) -> [Vec<Command>; 2] {
        self.is_written.fetch_or(writes, Relaxed);
        Default::default()
    }
}
