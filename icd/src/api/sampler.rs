//! Samplers.

use clvk_compiler_bridge::SamplerState;

use super::prelude::*;

pub struct Sampler {
    pub context: Ref<Context>,
    pub state: SamplerState,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
    properties: Vec<cl_sampler_properties>,
}

impl Kind for Sampler {
    const TAG: Tag = Tag::Sampler;
    const NAME: &str = "sampler";
    const INVALID: cl_int = CL_INVALID_SAMPLER;

    fn context(this: &Object<Self>) -> Option<Arc<dyn Listener>> {
        Some(this.context.clone())
    }
}

fn create(
    context: &Object<Context>,
    [normalized, addressing, filter]: [cl_uint; 3],
    properties: Vec<cl_sampler_properties>,
) -> Result<Ref<Sampler>> {
    let coordinate_bits = match normalized {
        CL_FALSE => 0,
        CL_TRUE => SamplerState::NORMALIZED,
        _ => bail!(CL_INVALID_VALUE, "normalized_coords {normalized:#x} is not a cl_bool"),
    };
    let addressing_bits = match addressing {
        CL_ADDRESS_NONE => SamplerState::ADDRESS_NONE,
        CL_ADDRESS_CLAMP_TO_EDGE => SamplerState::ADDRESS_CLAMP_TO_EDGE,
        CL_ADDRESS_CLAMP => SamplerState::ADDRESS_CLAMP,
        CL_ADDRESS_REPEAT => SamplerState::ADDRESS_REPEAT,
        CL_ADDRESS_MIRRORED_REPEAT => SamplerState::ADDRESS_MIRRORED_REPEAT,
        _ => bail!(CL_INVALID_VALUE, "addressing_mode {addressing:#x} is not valid"),
    };
    let filter_bits = match filter {
        CL_FILTER_NEAREST => SamplerState::FILTER_NEAREST,
        CL_FILTER_LINEAR => SamplerState::FILTER_LINEAR,
        _ => bail!(CL_INVALID_VALUE, "filter_mode {filter:#x} is not valid"),
    };
    let state = SamplerState(coordinate_bits | addressing_bits | filter_bits);
    Ok(context.child(Sampler { context: context.to_ref(), state, addressing, filter, properties }))
}

#[entry_point(clCreateSampler)]
fn create_sampler(
    context: Handle<Context>,
    normalized: cl_bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
) -> Result<Ref<Sampler>> {
    create(context.get()?, [normalized, addressing, filter], Vec::new())
}

#[entry_point(clCreateSamplerWithProperties)]
fn create_sampler_with_properties(
    context: Handle<Context>,
    properties: Properties<cl_sampler_properties>,
) -> Result<Ref<Sampler>> {
    const NAMES: [cl_sampler_info; 3] =
        [CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE];
    let context = context.get()?;
    let mut modes = [CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST];
    let given = properties.parse(CL_INVALID_VALUE, &[], |name, values| {
        let Some(index) = NAMES.iter().position(|&known| name == u64::from(known)) else { return Ok(false) };
        modes[index] = values[0].try_into().unwrap_or(cl_uint::MAX);
        Ok(true)
    })?;
    create(context, modes, given)
}

#[entry_point(clRetainSampler)]
fn retain_sampler(sampler: Handle<Sampler>) -> Result {
    sampler.retain()
}

#[entry_point(clReleaseSampler)]
fn release_sampler(sampler: Handle<Sampler>) -> Result {
    sampler.release()
}

#[entry_point(clGetSamplerInfo)]
fn get_sampler_info(sampler: Handle<Sampler>, name: cl_sampler_info, info: Info) -> Result {
    let sampler = sampler.get()?;
    match name {
        CL_SAMPLER_REFERENCE_COUNT => info.uint(sampler.reference_count()),
        CL_SAMPLER_CONTEXT => info.handle(&sampler.context),
        CL_SAMPLER_NORMALIZED_COORDS => info.bool(sampler.state.0 & SamplerState::NORMALIZED != 0),
        CL_SAMPLER_ADDRESSING_MODE => info.uint(sampler.addressing),
        CL_SAMPLER_FILTER_MODE => info.uint(sampler.filter),
        CL_SAMPLER_PROPERTIES => info.list(&sampler.properties),
        _ => info.unknown(name),
    }
}
