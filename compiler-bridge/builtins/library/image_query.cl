// Image queries.

@for ACCESS in read_only write_only read_write
@for IMAGE in image1d_t image1d_buffer_t image1d_array_t image2d_t image2d_array_t image3d_t
@for NAME,OP in width,width channel_order,channel_order channel_data_type,channel_type
int get_image_$NAME($ACCESS $IMAGE image) { return __ir(int, "image.$OP", image); }

@for ACCESS in read_only write_only read_write
@for IMAGE in image2d_t image2d_array_t image3d_t
int get_image_height($ACCESS $IMAGE image) { return __ir(int, "image.height", image); }

@for ACCESS in read_only write_only read_write
@for IMAGE in image1d_array_t image2d_array_t
size_t get_image_array_size($ACCESS $IMAGE image) { return __ir(uint, "image.array_size", image); }

@for ACCESS in read_only write_only read_write
@for IMAGE in image2d_t image2d_array_t
int2 get_image_dim($ACCESS $IMAGE image) { return (int2)(get_image_width(image), get_image_height(image)); }

int get_image_depth($ACCESS image3d_t image) { return __ir(int, "image.depth", image); }

int4 get_image_dim($ACCESS image3d_t image) {
    return (int4)(get_image_width(image), get_image_height(image), get_image_depth(image), 0);
}

// How many values each coordinate can take.
int __image_extent($ACCESS image1d_t image) { return get_image_width(image); }

int __image_extent($ACCESS image1d_buffer_t image) { return get_image_width(image); }

int2 __image_extent($ACCESS image1d_array_t image) {
    return (int2)(get_image_width(image), (int)get_image_array_size(image));
}

int2 __image_extent($ACCESS image2d_t image) { return get_image_dim(image); }

int3 __image_extent($ACCESS image2d_array_t image) {
    return (int3)(get_image_dim(image), (int)get_image_array_size(image));
}

int3 __image_extent($ACCESS image3d_t image) { return get_image_dim(image).xyz; }
