<qgis version="3.40.0" styleCategories="Symbology">
  <pipe>
    <rasterrenderer type="singlebandpseudocolor" band="1" opacity="1" classificationMin="-27" classificationMax="-5">
      <rastershader>
        <colorrampshader colorRampType="INTERPOLATED" minimumValue="-27" maximumValue="-5" clip="0">
          <item value="-27" color="#000000" label="−27 dB" alpha="255" />
          <item value="-5" color="#ffffff" label="−5 dB" alpha="255" />
          <rampLegendSettings useContinuousLegend="0" />
        </colorrampshader>
      </rastershader>
    </rasterrenderer>
  </pipe>
</qgis>