//! Just enough Vulkan to run instrumented shaders. The driver tests and the benchmark use it too.
//!
//! Every pipeline has 32 bytes of push constants, and the range table and record buffer at their default bindings of
//! set 0.

// Every Vulkan call is foreign. All handles here come from the one device, which is idle between calls.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::error::Error;

use ash::vk;
use spirule::instrument::Options;

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Draws cover a square of this many pixels a side.
const SIDE: u32 = 2;

pub struct Gpu {
    pub name: String,
    _loader: ash::Entry,
    instance: ash::Instance,
    device: ash::Device,
    memory_types: Vec<vk::MemoryType>,
    queue: vk::Queue,
    commands: vk::CommandPool,
    set_layout: vk::DescriptorSetLayout,
    descriptors: vk::DescriptorPool,
    set: vk::DescriptorSet,
    layout: vk::PipelineLayout,
    buffers: RefCell<Vec<Buffer>>,
    pipelines: RefCell<Vec<vk::Pipeline>>,
}

/// A buffer that the host can see. It lives as long as its [`Gpu`].
#[derive(Clone, Copy)]
pub struct Buffer {
    pub address: u64,
    size: usize,
    handle: vk::Buffer,
    memory: vk::DeviceMemory,
}

#[derive(Clone, Copy)]
pub struct Pipeline(vk::Pipeline, vk::PipelineBindPoint);

impl Gpu {
    /// Opens a Vulkan 1.3 device, the software one if there is one.
    pub fn open() -> Result<Self> {
        unsafe {
            let loader = ash::Entry::load().map_err(|error| format!("no Vulkan loader: {error}"))?;
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
            let instance =
                loader.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None);
            let instance = instance.map_err(|error| format!("no Vulkan driver: {error}"))?;
            let all = instance.enumerate_physical_devices()?.into_iter();
            let (physical, properties) = (all.map(|each| (each, instance.get_physical_device_properties(each))))
                .filter(|(_, properties)| properties.api_version >= vk::API_VERSION_1_3)
                .max_by_key(|(_, properties)| properties.device_type == vk::PhysicalDeviceType::CPU)
                .ok_or("no Vulkan 1.3 device")?;
            let families = instance.get_physical_device_queue_family_properties(physical);
            let needed = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
            let family = families.iter().position(|each| each.queue_flags.contains(needed)).ok_or("no queue")? as u32;

            let features = vk::PhysicalDeviceFeatures::default()
                .shader_int64(true)
                .vertex_pipeline_stores_and_atomics(true)
                .fragment_stores_and_atomics(true);
            let mut features_1_2 = vk::PhysicalDeviceVulkan12Features::default()
                .buffer_device_address(true)
                .storage_buffer8_bit_access(true)
                .shader_int8(true);
            let mut features_1_3 = vk::PhysicalDeviceVulkan13Features::default().dynamic_rendering(true);
            let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
            let request = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_features(&features);
            let request = request.push_next(&mut features_1_2).push_next(&mut features_1_3);
            let device = instance.create_device(physical, &request, None)?;

            let (storage, stages) = (vk::DescriptorType::STORAGE_BUFFER, vk::ShaderStageFlags::ALL);
            let binding = vk::DescriptorSetLayoutBinding::default().descriptor_type(storage).descriptor_count(1);
            let bindings = binding_numbers().map(|number| binding.binding(number).stage_flags(stages));
            let request = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            let set_layouts = [device.create_descriptor_set_layout(&request, None)?];
            let sizes = [vk::DescriptorPoolSize { ty: storage, descriptor_count: 2 }];
            let request = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
            let descriptors = device.create_descriptor_pool(&request, None)?;
            let request =
                vk::DescriptorSetAllocateInfo::default().descriptor_pool(descriptors).set_layouts(&set_layouts);
            let set = device.allocate_descriptor_sets(&request)?[0];
            let constants = [vk::PushConstantRange { stage_flags: stages, offset: 0, size: 32 }];
            let request =
                vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts).push_constant_ranges(&constants);
            let pool = vk::CommandPoolCreateInfo::default().queue_family_index(family);
            Ok(Self {
                name: properties.device_name_as_c_str()?.to_string_lossy().into_owned(),
                memory_types: instance.get_physical_device_memory_properties(physical).memory_types_as_slice().to_vec(),
                queue: device.get_device_queue(family, 0),
                commands: device.create_command_pool(&pool, None)?,
                layout: device.create_pipeline_layout(&request, None)?,
                set_layout: set_layouts[0],
                descriptors,
                set,
                buffers: RefCell::default(),
                pipelines: RefCell::default(),
                _loader: loader,
                instance,
                device,
            })
        }
    }

    /// A new buffer that holds these bytes.
    pub fn buffer(&self, bytes: &[u8]) -> Result<Buffer> {
        let (device, size) = (&self.device, bytes.len());
        let usage = vk::BufferUsageFlags::STORAGE_BUFFER | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS;
        let visible = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        unsafe {
            let handle = device.create_buffer(&vk::BufferCreateInfo::default().size(size as u64).usage(usage), None)?;
            let needs = device.get_buffer_memory_requirements(handle);
            let (index, _) = (0..)
                .zip(&self.memory_types)
                .find(|(index, ty)| needs.memory_type_bits >> index & 1 == 1 && ty.property_flags.contains(visible))
                .ok_or("no memory that the host can see")?;
            let mut flags = vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
            let request = vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index);
            let memory = device.allocate_memory(&request.push_next(&mut flags), None)?;
            device.bind_buffer_memory(handle, memory, 0)?;
            let address = device.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(handle));
            let buffer = Buffer { address, size, handle, memory };
            self.buffers.borrow_mut().push(buffer);
            self.mapped(buffer, |contents| contents.copy_from_slice(bytes))?;
            Ok(buffer)
        }
    }

    pub fn read(&self, buffer: Buffer) -> Result<Vec<u8>> {
        self.mapped(buffer, |contents| contents.to_vec())
    }

    fn mapped<T>(&self, buffer: Buffer, work: impl FnOnce(&mut [u8]) -> T) -> Result<T> {
        unsafe {
            let start = self.device.map_memory(buffer.memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty())?;
            let result = work(std::slice::from_raw_parts_mut(start.cast(), buffer.size));
            self.device.unmap_memory(buffer.memory);
            Ok(result)
        }
    }

    /// A pipeline of one compute shader, or of a vertex and a fragment shader. Each entry point is called `main`.
    pub fn pipeline(&self, shaders: &[&[u32]]) -> Result<Pipeline> {
        let (device, cache) = (&self.device, vk::PipelineCache::null());
        unsafe {
            let create =
                |code: &&[u32]| device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(code), None);
            let modules = shaders.iter().map(create).collect::<std::result::Result<Vec<_>, _>>()?;
            let stage =
                |stage, module| vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(c"main");
            let (created, bind_point) = if let [vertex, fragment] = modules[..] {
                let stages =
                    [stage(vk::ShaderStageFlags::VERTEX, vertex), stage(vk::ShaderStageFlags::FRAGMENT, fragment)];
                let inputs = vk::PipelineVertexInputStateCreateInfo::default();
                let assembly =
                    vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
                let (viewports, scissors) =
                    ([vk::Viewport::default().width(SIDE as f32).height(SIDE as f32)], [area()]);
                let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
                let rasterizer = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
                let samples = vk::PipelineMultisampleStateCreateInfo::default()
                    .rasterization_samples(vk::SampleCountFlags::TYPE_1);
                let mut no_attachments = vk::PipelineRenderingCreateInfo::default();
                let request = vk::GraphicsPipelineCreateInfo::default()
                    .stages(&stages)
                    .vertex_input_state(&inputs)
                    .input_assembly_state(&assembly)
                    .viewport_state(&viewport)
                    .rasterization_state(&rasterizer)
                    .multisample_state(&samples)
                    .layout(self.layout)
                    .push_next(&mut no_attachments);
                (device.create_graphics_pipelines(cache, &[request], None), vk::PipelineBindPoint::GRAPHICS)
            } else {
                let stage = stage(vk::ShaderStageFlags::COMPUTE, modules[0]);
                let request = vk::ComputePipelineCreateInfo::default().stage(stage).layout(self.layout);
                (device.create_compute_pipelines(cache, &[request], None), vk::PipelineBindPoint::COMPUTE)
            };
            modules.into_iter().for_each(|module| device.destroy_shader_module(module, None));
            let pipeline = created.map_err(|(_, error)| error)?[0];
            self.pipelines.borrow_mut().push(pipeline);
            Ok(Pipeline(pipeline, bind_point))
        }
    }

    /// Binds the two buffers that instrumented shaders use.
    pub fn bind(&self, table: Buffer, records: Buffer) {
        for (binding, buffer) in binding_numbers().into_iter().zip([table, records]) {
            let whole = [vk::DescriptorBufferInfo::default().buffer(buffer.handle).range(vk::WHOLE_SIZE)];
            let write = vk::WriteDescriptorSet::default().dst_set(self.set).dst_binding(binding).buffer_info(&whole);
            unsafe {
                self.device.update_descriptor_sets(&[write.descriptor_type(vk::DescriptorType::STORAGE_BUFFER)], &[])
            };
        }
    }

    /// Dispatches `count` workgroups, or draws `count` vertices, and waits.
    pub fn run(&self, Pipeline(pipeline, bind_point): Pipeline, constants: &[u64], count: u32) -> Result<()> {
        let device = &self.device;
        unsafe {
            let request = vk::CommandBufferAllocateInfo::default().command_pool(self.commands).command_buffer_count(1);
            let lists = device.allocate_command_buffers(&request)?;
            let list = lists[0];
            device.begin_command_buffer(list, &vk::CommandBufferBeginInfo::default())?;
            device.cmd_bind_pipeline(list, bind_point, pipeline);
            device.cmd_bind_descriptor_sets(list, bind_point, self.layout, 0, &[self.set], &[]);
            device.cmd_push_constants(list, self.layout, vk::ShaderStageFlags::ALL, 0, bytemuck::cast_slice(constants));
            if bind_point == vk::PipelineBindPoint::COMPUTE {
                device.cmd_dispatch(list, count, 1, 1);
            } else {
                device.cmd_begin_rendering(list, &vk::RenderingInfo::default().render_area(area()).layer_count(1));
                device.cmd_draw(list, count, 1, 0, 0);
                device.cmd_end_rendering(list);
            }
            let written = vk::MemoryBarrier::default().src_access_mask(vk::AccessFlags::SHADER_WRITE);
            let to_host = [written.dst_access_mask(vk::AccessFlags::HOST_READ)];
            let (all, host) = (vk::PipelineStageFlags::ALL_COMMANDS, vk::PipelineStageFlags::HOST);
            device.cmd_pipeline_barrier(list, all, host, vk::DependencyFlags::empty(), &to_host, &[], &[]);
            device.end_command_buffer(list)?;
            device.queue_submit(self.queue, &[vk::SubmitInfo::default().command_buffers(&lists)], vk::Fence::null())?;
            device.queue_wait_idle(self.queue)?;
            device.free_command_buffers(self.commands, &lists);
        }
        Ok(())
    }
}

fn binding_numbers() -> [u32; 2] {
    [Options::default().table_binding, Options::default().record_binding]
}

fn area() -> vk::Rect2D {
    vk::Extent2D { width: SIDE, height: SIDE }.into()
}

impl Drop for Gpu {
    fn drop(&mut self) {
        let device = &self.device;
        unsafe {
            self.pipelines.take().into_iter().for_each(|pipeline| device.destroy_pipeline(pipeline, None));
            for buffer in self.buffers.take() {
                device.destroy_buffer(buffer.handle, None);
                device.free_memory(buffer.memory, None);
            }
            device.destroy_pipeline_layout(self.layout, None);
            device.destroy_descriptor_pool(self.descriptors, None);
            device.destroy_descriptor_set_layout(self.set_layout, None);
            device.destroy_command_pool(self.commands, None);
            device.destroy_device(None);
            self.instance.destroy_instance(None);
        }
    }
}
