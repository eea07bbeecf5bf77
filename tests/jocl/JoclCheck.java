import static org.jocl.CL.*;

import java.util.Arrays;
import java.util.stream.IntStream;
import org.jocl.*;

/** Runs a vector add, a reduction and an image kernel through JOCL, and checks each. docs/android.md has the command. */
public class JoclCheck {
    static final String SOURCE = """
        kernel void add(global int *sum, global const int *a, global const int *b) {
            size_t i = get_global_id(0);
            sum[i] = a[i] + b[i];
        }
        kernel void reduce(global int *total, global const int *values) {
            local int partial[64];
            uint me = get_local_id(0);
            partial[me] = values[get_global_id(0)];
            for (uint width = 32; width > 0; width /= 2) {
                barrier(CLK_LOCAL_MEM_FENCE);
                if (me < width) partial[me] += partial[me + width];
            }
            if (me == 0) atomic_add(total, partial[0]);
        }
        kernel void swap_red_and_blue(write_only image2d_t to, read_only image2d_t from) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            write_imagef(to, at, read_imagef(from, at).zyxw);
        }
        """;
    static final int SIDE = 64, COUNT = SIDE * SIDE;
    static cl_context context;
    static cl_command_queue queue;
    static cl_program program;

    static cl_mem buffer(int[] values) {
        return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 4L * values.length, Pointer.to(values), null);
    }

    static cl_mem image(int[] texels) {
        cl_image_format format = new cl_image_format();
        format.image_channel_order = CL_RGBA;
        format.image_channel_data_type = CL_UNORM_INT8;
        cl_image_desc shape = new cl_image_desc();
        shape.image_type = CL_MEM_OBJECT_IMAGE2D;
        shape.image_width = shape.image_height = SIDE;
        return clCreateImage(context, CL_MEM_COPY_HOST_PTR, format, shape, Pointer.to(texels), null);
    }

    static void run(String name, long[] global, long[] local, cl_mem... arguments) {
        cl_kernel kernel = clCreateKernel(program, name, null);
        for (int i = 0; i < arguments.length; i++) clSetKernelArg(kernel, i, Sizeof.cl_mem, Pointer.to(arguments[i]));
        clEnqueueNDRangeKernel(queue, kernel, global.length, null, global, local, 0, null, null);
        clReleaseKernel(kernel);
    }

    static int[] read(cl_mem buffer, int count) {
        int[] values = new int[count];
        clEnqueueReadBuffer(queue, buffer, true, 0, 4L * count, Pointer.to(values), 0, null, null);
        return values;
    }

    static void check(String what, int[] found, IntStream expected) {
        if (!Arrays.equals(found, expected.toArray())) throw new AssertionError(what + " is wrong");
        System.out.println(what + " is right");
    }

    public static void main(String[] unused) {
        setExceptionsEnabled(true);
        cl_platform_id[] platforms = new cl_platform_id[1];
        clGetPlatformIDs(1, platforms, null);
        cl_device_id[] devices = new cl_device_id[1];
        clGetDeviceIDs(platforms[0], CL_DEVICE_TYPE_ALL, 1, devices, null);
        context = clCreateContext(null, 1, devices, null, null, null);
        queue = clCreateCommandQueueWithProperties(context, devices[0], new cl_queue_properties(), null);
        program = clCreateProgramWithSource(context, 1, new String[] {SOURCE}, null, null);
        clBuildProgram(program, 0, null, null, null, null);

        int[] ramp = IntStream.range(0, COUNT).toArray();
        cl_mem values = buffer(ramp), sums = buffer(new int[COUNT]), total = buffer(new int[1]);
        run("add", new long[] {COUNT}, null, sums, values, values);
        check("The vector add", read(sums, COUNT), Arrays.stream(ramp).map(i -> 2 * i));
        run("reduce", new long[] {COUNT}, new long[] {64}, total, values);
        check("The reduction", read(total, 1), IntStream.of(COUNT * (COUNT - 1) / 2));

        int[] texels = new int[COUNT];
        cl_mem swapped = image(texels);
        run("swap_red_and_blue", new long[] {SIDE, SIDE}, null, swapped, image(ramp));
        clEnqueueReadImage(queue, swapped, true, new long[3], new long[] {SIDE, SIDE, 1}, 0, 0, Pointer.to(texels), 0, null, null);
        check("The image", texels, Arrays.stream(ramp).map(i -> (i & 0xff00) | (i & 0xff) << 16));
    }
}
