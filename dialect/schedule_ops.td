// The ops that passes introduce on the way to a schedule.

def Sdl_InspectOp : Sdl_Op<"inspect", [NoMemoryEffect]> {
  let summary = "stores a sparse matrix for at most `products` products with vectors";
  let description = [{
    With `reorder`, the layout may renumber rows and columns alike, and its vectors pass through `sdl.permute`.
                       With the splits of its rows and columns, the matrix is one rank's rows. }];
  let arguments = (ins I64:$rows, I64:$columns, Sdl_Array:$offsets, Sdl_Array:$indices, Sdl_Array:$values,
                       I64:$products, UnitAttr:$transposed, UnitAttr:$reorder, Variadic<Sdl_Split>:$splits);
  let results = (outs Sdl_Layout:$result);
  let assemblyFormat = [{
    (`transposed` $transposed^)? (`reorder` $reorder^)? ` ` `(` $rows `,` $columns `)` $offsets `,` $indices `,` $values
    `for` $products (`split` `(` $splits^ `)`)? attr-dict `:` type($offsets) `,` type($indices) `,` type($values)
  }];
}

def Sdl_ProductOp : Sdl_Op<"product", [NoMemoryEffect, AllTypesMatch<["vector", "init", "result"]>, DeclareOpInterfaceMethods<Sdl_IndexSpaceInterface>]> {
  let summary = "an inspected matrix times a vector";
  let arguments = (ins Sdl_Layout:$layout, Sdl_Array:$vector, Sdl_Array:$init);
  let results = (outs Sdl_Array:$result);
  let assemblyFormat = "$layout `,` $vector `into` `(` $init `)` attr-dict `:` type($result)";
  let extraClassDeclaration = [{ ::mlir::OperandRange getInits() { return getOperands().take_back(); } }];
}

def Sdl_PermuteOp : Sdl_Op<"permute", [NoMemoryEffect, AllTypesMatch<["vector", "result"]>]> {
  let summary = "takes a vector into a layout's numbering, or `back`; free where the layout kept the user's";
  let arguments = (ins Sdl_Layout:$layout, Sdl_Array:$vector, UnitAttr:$back);
  let results = (outs Sdl_Array:$result);
  let assemblyFormat = "(`back` $back^)? $layout `,` $vector attr-dict `:` type($result)";
}

def Sdl_SweepOp : Sdl_Op<"sweep", [NoMemoryEffect, SingleBlock]> {
  let summary = "stages that share one pass over `rows`, a tile at a time";
  let description = [{
    Stage k is split along its index `axes[k]`, whose extent is at most `rows`, or not at all where that is -1.
    A stage reads rows of its own tile from
    stages of the same depth, and rows within reach from stages of lesser depth, which run that far ahead. The reach is
    the largest of `reach` and that of the sparse layouts read across depths. A result that is not yielded exists for
    one tile only. Result `heirs[k]` takes over the memory of the k-th value `reusing`, if nobody else holds it.
  }];
  let arguments = (ins I64:$rows, DenseI64ArrayAttr:$axes, DenseI64ArrayAttr:$depths, I64Attr:$reach,
                       Variadic<Sdl_Array>:$donors, OptionalAttr<DenseI64ArrayAttr>:$heirs);
  let results = (outs Variadic<Sdl_Value>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    ` ` `(` $rows `)` `axes` $axes `depths` $depths `reach` $reach
    (`reusing` `(` $donors^ `:` type($donors) `)` `for` $heirs)? `->` type($results) $region attr-dict
  }];
  let hasRegionVerifier = 1;
}

def Sdl_RetainOp : Sdl_Op<"retain"> {
  let summary = "takes one more reference to an array's memory";
  let arguments = (ins Sdl_Array:$array);
  let assemblyFormat = "$array attr-dict `:` type($array)";
}

def Sdl_ReleaseOp : Sdl_Op<"release"> {
  let summary = "drops a reference to an array's memory";
  let arguments = (ins Sdl_Array:$array);
  let assemblyFormat = "$array attr-dict `:` type($array)";
}

def Sdl_HostOp : Sdl_Op<"host"> {
  let summary = "calls sdlc_rt_NAME with the context and scalars: a setting of the run, or a statistic";
  let description = [{ All ranks must get the same answer. An axis whose extent follows from one is never split. }];
  let arguments = (ins StrAttr:$function, Variadic<AnyTypeOf<[Sdl_Value, Sdl_Layout]>>:$arguments);
  let results = (outs Optional<AnyTypeOf<[Sdl_Scalar, Sdl_Layout]>>:$result);
  let assemblyFormat = "$function `(` ($arguments^ `:` type($arguments))? `)` attr-dict (`:` type($result)^)?";
}

def Sdl_BlocksOp : Sdl_Op<"blocks", [Pure]> {
  let summary = "into how many blocks an array's axis will be split; partitioning replaces it";
  let arguments = (ins Sdl_Array:$array, I64Attr:$axis);
  let results = (outs I64:$result);
  let assemblyFormat = "$array `,` $axis attr-dict `:` type($array)";
}
