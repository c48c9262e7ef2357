/* The kernel's machine code, which the build embeds. Both lists end with a zeroed entry. */
#ifndef TUTTI_RUNTIME_GPU_DRIVERS_KERNEL_IMAGES_H
#define TUTTI_RUNTIME_GPU_DRIVERS_KERNEL_IMAGES_H

typedef struct tutti_image {
  const char *target; /* gfx942, sm_90, or compute_90 for PTX. */
  const char *code;
} tutti_image;

extern const tutti_image tutti_amd_images[], tutti_nvidia_images[];

/* "gfx906, gfx942". The caller frees the text. */
char *tutti_image_targets(const tutti_image *images);

#endif
