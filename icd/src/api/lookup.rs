//! Entry points by name: for extensions, for ICD loaders, and for apps that expect a Pixel's library.

use super::Platform;
use super::prelude::*;
use crate::dispatch;

/// An unknown name is no error, because applications probe for extensions this way.
#[entry_point(clGetExtensionFunctionAddress, loadOpenCLPointer)]
fn function_address(func_name: Text) -> Result<Address> {
    Ok(Address(dispatch::function_named(&func_name.get()?)))
}

#[entry_point(clGetExtensionFunctionAddressForPlatform, clIcdGetFunctionAddressForPlatformKHR)]
fn function_address_for_platform(platform: Handle<Platform>, func_name: Text) -> Result<Address> {
    platform.get()?;
    function_address(func_name)
}

/// Apps call this before `loadOpenCLPointer`. Nothing here needs enabling.
#[entry_point(enableOpenCL)]
fn enable_opencl() -> Result<Nothing> {
    Ok(Nothing)
}
