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
use connection::Gl;
use describe::Described;
pub use egl::wait_for_fence;
pub use functions::WindowSystem;
use store::{Reader, Store, Surface};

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
        let Store::Pixels { surface: Surface::Texture { name, .. }, reader, .. } = self.store else { return };
        let texture = matches!(self.source, Source::EglImage(_)).then_some(name);
        // SAFETY: the job's context is current. The reader is ours, and so is a texture that was made of an image.
        self.connection.tidy(Box::new(move |gl| unsafe {
            texture.inspect(|name| gl.glDeleteTextures(1, name));
            match reader {
                Reader::Direct | Reader::Whole => {}
                Reader::Shader(program) => gl.glDeleteProgram(program),
                Reader::Canvas(name) => gl.glDeleteTextures(1, &name),
            }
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
        let capabilities = context.pool.capabilities();
        if size as u64 > capabilities.max_allocation_bytes {
            return Err(
                ErrorKind::OutOfResources.because(format!("{size} bytes is more than a memory object may take"))
            );
        }
        let image = image.map(|(shape, format, extent @ [width, height, depth])| {
            let pitches = packed_pitches([width * format.bytes([1; 3]), height, depth]);
            let is_writable = access != ImageAccess::ReadOnly;
            ImageDescription { shape, format: format.opencl, extent, pitches, is_writable }
        });
        image.map_or(Ok(()), |image| capabilities.images.check(image.shape, image.extent))?;
        log::debug!("{source:?} has {size} bytes, as {image:x?}");
        let texture = image.filter(|_| matches!(store, Store::Pixels { .. }));
        let bridge = Bridge::new(context, connection, size)
            .inspect(|_| log::info!("{source:?} is copied on the device"))
            .inspect_err(|why| log::info!("{source:?} is copied through the host: {why}"))
            .ok();
        let twin = match (&bridge, texture) {
            (Some(bridge), None) => MemoryObject::Buffer(bridge.buffer.clone()),
            (_, Some(texture)) => MemoryObject::Image(Image::new(context, texture, Contents::Undefined)?),
            (None, None) => MemoryObject::Buffer(Buffer::new(context, size, Contents::Undefined)?),
        };
        let seen = match (&twin, image) {
            (MemoryObject::Buffer(buffer), Some(image)) => {
                MemoryObject::Image(Image::over_buffer(context, buffer, image)?)
            }
            _ => twin.clone(),
        };
        Ok((watched.add(Self { outside, twin, bridge, is_written: false.into() }), seen))
    }

    pub fn source(&self) -> Source {
        self.outside.source
    }

    /// The steps that bring the objects' contents to their twins. It first completes what the calling thread has asked of
    /// OpenGL.
    pub fn acquire(objects: &[Arc<Self>]) -> Result<Vec<Step>> {
        objects.first().map_or(Ok(()), |first| first.outside.connection.finish_current_context())?;
        let mut plan = Plan::default();
        for object in objects {
            let Some(bridge) = &object.bridge else {
                plan.through_host(object, MapAccess::Overwrite)?;
                continue;
            };
            let (store, far_end) = (object.outside.store, bridge.far_end);
            plan.copies.push((object.clone(), Box::new(move |gl| gl.send(store, far_end))));
            plan.after.extend(bridge.take().chain(object.copy_image(true)));
        }
        Ok(plan.steps())
    }

    /// The steps that take back the contents of those twins that a command since the last release may have changed.
    pub fn release(objects: &[Arc<Self>]) -> Result<Vec<Step>> {
        let mut plan = Plan::default();
        for object in objects {
            let is_written = object.is_written.load(Relaxed);
            plan.before.extend(object.copy_image(false).filter(|_| is_written));
            plan.before.extend(object.bridge.iter().flat_map(|bridge| bridge.give(is_written)));
            match (object.outside.store, &object.bridge) {
                _ if !is_written => {}
                (store, &Some(Bridge { far_end, .. })) => {
                    plan.copies.push((object.clone(), Box::new(move |gl| gl.receive(store, far_end))));
                }
                (_, None) => plan.through_host(object, MapAccess::Read)?,
            }
        }
        objects.iter().for_each(|object| object.is_written.store(false, Relaxed));
        Ok(plan.steps())
    }

    /// The copy between the bridge and a twin that is an image. A twin that is a buffer is the bridge itself.
    fn copy_image(&self, is_inward: bool) -> Option<Command> {
        let bridge = self.bridge.as_ref().filter(|_| matches!(self.twin, MemoryObject::Image(_)))?;
        let (own, extent) = self.twin.whole();
        Some(copy(Place::linear(&bridge.buffer, 0, extent), own, extent, is_inward))
    }
}

type Transfer = Box<dyn FnOnce(&Gl) -> Result<()> + Send>;

/// A hand-over of several objects, in which the device and OpenGL take turns as seldom as they can.
#[derive(Default)]
struct Plan {
    before: Vec<Command>,
    copies: Vec<(Arc<Shared>, Transfer)>,
    after: Vec<Command>,
}

impl Plan {
    /// Maps the twin, and has OpenGL fill the mapping or read it.
    fn through_host(&mut self, object: &Arc<Shared>, access: MapAccess) -> Result<()> {
        let (store, mapping) = (object.outside.store, object.twin.map(access)?);
        self.before.push(Command::Map(mapping.clone()));
        self.after.push(Command::Unmap(mapping.clone()));
        // SAFETY: the promise to `new`. The mapping is of the whole twin, with packed rows, and is ours between the two
        // commands.
        let transfer = move |gl: &Gl| unsafe {
            gl.transfer(store, mapping.pointer().expose_provenance(), access != MapAccess::Read)
        };
        self.copies.push((object.clone(), Box::new(transfer)));
        Ok(())
    }

    fn steps(self) -> Vec<Step> {
        let Self { before, copies, after } = self;
        let has_copies = !copies.is_empty();
        // Each runs even if another fails, since it may have a semaphore to wait for.
        let run = move || {
            let outcomes: Vec<_> =
                copies.into_iter().map(|(object, copy)| object.outside.connection.run(copy)).collect();
            outcomes.into_iter().collect()
        };
        let [before, after] = [before, after].map(|commands| commands.into_iter().map(Step::Command));
        before.chain(has_copies.then(|| Step::Host(Box::new(run)))).chain(after).collect()
    }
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
