kernel void nbody(global float4 *force, global const float4 *body, int n) {
    float4 me = body[get_global_id(0)];
    float3 sum = 0;
    for (int i = 0; i < n; i++) {
        float3 d = body[i].xyz - me.xyz;
        float r = rsqrt(dot(d, d) + 0.01f);
        sum += d * (body[i].w * r * r * r);
    }
    force[get_global_id(0)] = (float4)(sum, 0);
}
